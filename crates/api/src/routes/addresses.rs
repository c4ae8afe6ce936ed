//! A recipient's addresses, and a learner's own devices and calendar feed.

use domain::PlatformId;
use domain::wire::address::{Address, CalendarFeed, Devices, NewAddress, NewDevice};

use super::prelude::*;

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(list_addresses, add_address))
        .routes(routes!(remove_address))
        .routes(routes!(list_devices, add_device))
        .routes(routes!(remove_device))
        .routes(routes!(get_calendar_feed, make_calendar_feed, revoke_calendar_feed))
}

/// List a recipient's addresses
///
/// Needs the scope `read`. With `admin`, they are not masked, and the audit log records the call.
#[utoipa::path(get, path = "/recipients/{id}/addresses", tag = "Recipients", params(("id" = String, Path)), responses((status = 200, body = Page<Address>)))]
async fn list_addresses(Call(engine, caller): Call, Named(id): Named<PlatformId>) -> Answer<Json<Page<Address>>> {
    Ok(Json(engine.addresses(&caller, &id).await?))
}

/// Add an address
///
/// A recipient with an unknown id is created. A device leaves the recipient who had it. Needs the scope `send`.
#[utoipa::path(post, path = "/recipients/{id}/addresses", tag = "Recipients", params(("id" = String, Path)),
    request_body = NewAddress, responses((status = 200, body = Address), (status = 201, body = Address)))]
async fn add_address(
    Call(engine, caller): Call,
    Naming(id): Naming<PlatformId>,
    Body(address): Body<NewAddress>,
) -> Answer<(StatusCode, Json<Address>)> {
    Ok(stored(engine.add_address(&caller, &id, address).await?))
}

/// Remove an address
///
/// `address` is its id, or the address itself. Needs the scope `send`.
#[utoipa::path(delete, path = "/recipients/{id}/addresses/{address}", tag = "Recipients",
    params(("id" = String, Path), ("address" = String, Path)), responses((status = 204)))]
async fn remove_address(
    Call(engine, caller): Call,
    Named(id): Named<PlatformId>,
    Named(address): Named<String, 1>,
) -> Answer<StatusCode> {
    engine.remove_address(&caller, &id, &address).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List one's own devices
#[utoipa::path(get, path = "/inbox/devices", tag = "Inbox", responses((status = 200, body = Devices)))]
async fn list_devices(Call(engine, caller): Call) -> Answer<Json<Devices>> {
    Ok(Json(engine.devices(&caller).await?))
}

/// Register a device for push
#[utoipa::path(post, path = "/inbox/devices", tag = "Inbox", request_body = NewDevice,
    responses((status = 200, body = Address), (status = 201, body = Address)))]
async fn add_device(Call(engine, caller): Call, Body(device): Body<NewDevice>) -> Answer<(StatusCode, Json<Address>)> {
    Ok(stored(engine.add_device(&caller, device).await?.0))
}

/// Remove a device
///
/// An app calls this when its user signs out.
#[utoipa::path(delete, path = "/inbox/devices/{id}", tag = "Inbox", params(("id" = String, Path)), responses((status = 204)))]
async fn remove_device(Call(engine, caller): Call, Named(id): Named<String>) -> Answer<StatusCode> {
    engine.remove_device(&caller, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read the address of one's calendar feed
#[utoipa::path(get, path = "/inbox/calendar", tag = "Inbox", responses((status = 200, body = CalendarFeed)))]
async fn get_calendar_feed(Call(engine, caller): Call) -> Answer<Json<CalendarFeed>> {
    Ok(Json(engine.calendar_feed(&caller).await?))
}

/// Make a calendar feed, unless there is one
#[utoipa::path(post, path = "/inbox/calendar", tag = "Inbox", responses((status = 200, body = CalendarFeed)))]
async fn make_calendar_feed(Call(engine, caller): Call) -> Answer<Json<CalendarFeed>> {
    Ok(Json(engine.make_calendar_feed(&caller).await?))
}

/// Revoke the calendar feed
#[utoipa::path(delete, path = "/inbox/calendar", tag = "Inbox", responses((status = 204)))]
async fn revoke_calendar_feed(Call(engine, caller): Call) -> Answer<StatusCode> {
    engine.revoke_calendar_feed(&caller).await?;
    Ok(StatusCode::NO_CONTENT)
}
